"""A plan as one SQL query: `columns` restates it in what a database can do, and `query` arranges those in passes."""
