"""What is known of the table's functions in combination. Nothing here joins the table, so each is loaded on demand."""
