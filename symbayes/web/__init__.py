"""symbayes in a browser: one page, and one JSON interface to the engine, behind a server or under Pyodide."""
