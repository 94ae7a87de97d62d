"""An audit: one history, scored once, with the further analyses."""
