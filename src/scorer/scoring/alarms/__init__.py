"""What deserves a page or a ticket."""
