"""What a book says of itself, as the JSON that the API and the audit give."""
