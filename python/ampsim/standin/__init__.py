"""`python -m ampsim.standin` runs an unedited program that was written for the `teradatasql` driver.

The command holds the system, and runs the program as a child process. The folder `shadow`, which it
puts first on the child's PYTHONPATH, has a thin `teradatasql` that sends each call back over a
named pipe. So the program's own children reach the same system, and no one else sees the name.

| module | job |
|---|---|
| `program` | finds and runs the program |
| `host` | serves each connection's pipes on a thread |
| `session` | does what the driver would for one connection, on an `ampsim.Connection` |
| `escapes`, `options` | replace escape clauses, and gather what they and the connection ask for |
| `results`, `csv_files` | give results as the driver does, in memory or in files |
| `summary` | ranks the requests by cost |
"""
