"""From a record as it was sent to a valid event, or a reject."""
