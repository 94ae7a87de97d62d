"""The routes by which an operator takes a mistake back."""
