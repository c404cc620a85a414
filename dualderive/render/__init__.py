"""From index form back to the notation of a textbook, and from there to each output format."""
