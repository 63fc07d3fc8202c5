"""A plan as one SQL query: `columns` restates it in what a database can do, and `passes` arranges those in steps."""
