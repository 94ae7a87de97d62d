"""What people write in a cell, respelled as the validator reads it."""
