"""Wire formats, one to a module. Each turns a record's bytes into what a JSON parser would give."""
