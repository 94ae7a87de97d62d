"""What people read: tables and plots, shared by the audit and the page."""
