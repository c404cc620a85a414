"""Data with labels. `cells` and `layouts` read a table; `readings`, `members`, `columns` and `margins` let the
declarations say what it means; `summaries` refuses totals; `matching` puts every source in one order."""
