"""From a file or a database to a table of cells, with a module for each format."""
