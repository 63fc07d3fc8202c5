"""The auditor. It tries each claim in small worlds by evaluating its sides, and shares no algebra with the engines."""

from symbayes.verify.auditing import audit, audit_solutions
from symbayes.verify.claims import check
from symbayes.verify.findings import Breach, Finding

__all__ = ["Breach", "Finding", "audit", "audit_solutions", "check"]
