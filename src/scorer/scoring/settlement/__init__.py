"""The set of events, and the state that the rules give each prediction."""
