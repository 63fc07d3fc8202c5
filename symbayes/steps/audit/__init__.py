"""The auditor. It tries each claim in small worlds by evaluating its sides, and shares no algebra with the engines."""

from symbayes.steps.audit.auditing import audit, audit_solutions
from symbayes.steps.audit.claims import check
from symbayes.steps.audit.findings import Breach, Finding

__all__ = ["Breach", "Finding", "audit", "audit_solutions", "check"]
