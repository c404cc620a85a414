"""Data with labels. `cells` and `layouts` read a table; `readings`, `members` and `columns` let the declarations say
what it means; `matching` puts every source in one order."""
