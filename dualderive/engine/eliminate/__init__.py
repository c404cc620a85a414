"""The inner minimisation: a rule for each way in which a variable can appear."""
