"""Steps and results as frozen records, and the auditor that checks them."""
