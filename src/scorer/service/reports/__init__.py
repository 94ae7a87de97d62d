"""What people read: findings, tables and plots, shared by the audit and the page."""
