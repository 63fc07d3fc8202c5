"""Mutates true claims, and checks each verdict with an evaluator and with distributions that are this file's own."""

import math
import operator
import re
from fractions import Fraction
from itertools import combinations, product
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.errors import SymbayesError
from symbayes.model.read import read_problem
from symbayes.proofs import prove
from symbayes.syntax import tree
from symbayes.syntax.walk import literal

TRUE_CLAIMS = [
    "prove Var(X) = E[X^2] - E[X]^2",
    "prove Var(a*X + b*Y) = a^2*Var(X) + b^2*Var(Y) + 2*a*b*Cov(X, Y)",
    "prove Cov(X + Y, X - Y) = Var(X) - Var(Y)",
    "assume X, Y independent; prove Var(X*Y) = E[X^2]*E[Y^2] - E[X]^2*E[Y]^2",
    "assume X, Y, Z independent; prove E[X*Y*Z] = E[X]*E[Y]*E[Z]",
    "assume X, Y independent; assume Y, Z independent; prove Cov(X + Z, Y) = 0",
    "assume Cov(X, Y) = 0; prove Var(X - Y) = Var(X) + Var(Y)",
    "assume X, Y independent given Z; prove E[X*Y] = E[E[X | Z]*E[Y | Z]]",
    "assume X, Y, Z independent; prove E[X*Y | Y, Z] = Y*E[X]",
    "prove Var(X) = E[Var(X | Y)] + Var(E[X | Y])",
    "prove E[E[X | Y, Z] | Y] = E[X | Y]",
    "prove E[X*E[Z | Y]] = E[Z*E[X | Y]]",
    "prove Cov(X, Y)^2 <= Var(X)*Var(Y)",
    "prove Var(E[X | Y]) <= Var(X)",
    "assume 0 <= X; assume X <= Y; prove E[X^2] <= E[Y^2]",
    "assume X >= 0; assume a > 0; prove P(X >= a) <= E[X]/a",
    "assume a > 0; prove P(abs(X - E[X]) >= a) <= Var(X)/a^2",
    "assume X > 0; prove E[1/X] >= 1/E[X]",
    "assume a < b; prove P(a < X <= b) = P(X <= b) - P(X <= a)",
    "prove P(A or B | C) = P(A | C) + P(B | C) - P(A, B | C)",
    "prove P(A | B) = P(B | A)*P(A)/(P(B | A)*P(A) + P(B | not A)*P(not A))",
    "prove P(A, B, C) >= P(A) + P(B) + P(C) - 2",
    "assume A, B, C independent; prove P(A or B, not C) = P(A or B)*(1 - P(C))",
    "assume A, B independent given C; prove P(A | B, not C) = P(A | not C)",
    "assume A, B exclusive; prove P(A | A or B) = P(A)/(P(A) + P(B))",
    "assume A, B partition; prove P(C) = P(C | A)*P(A) + P(C | B)*P(B)",
    "assume P(A | B) > P(A); prove P(A | not B) < P(A)",
]
SWAPS = [
    *(
        ("X", "Y"),
        ("Y", "X"),
        ("Y", "Z"),
        ("Z", "X"),
        (r"\bA\b", "B"),
        (r"\bB\b", "C"),
        (r"\bC\b", "A"),
        (r"\bB\b", "not B"),
    ),
    *(
        (r"\+", "-"),
        (" - ", " + "),
        (r"\*", "/"),
        (r"\^2", ""),
        (r"\^2", "^3"),
        (r"\b2\b", "1"),
        (r"\ba\b", "b"),
        ("not ", ""),
    ),
    *((" = ", " <= "), (" = ", " >= "), ("<=", "<"), (">=", ">"), ("<=", ">="), (" > ", " >= "), (" or ", " and ")),
    *(
        (r"assume [^;]*; ", ""),
        (r" given \w", ""),
        (" independent;", " pairwise independent;"),
        ("partition", "exclusive"),
    ),
    *((r" \| \w(?=[])])", ""), (r"Var\((\w)\)", r"E[\1^2]"), ("exclusive", "independent")),
]
COMPARE = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def mutated(text, random):
    for _ in range(random.choice((1, 1, 2))):
        match, new = random.choice([(match, new) for old, new in SWAPS for match in re.finditer(old, text)])
        text = text[: match.start()] + match.expand(new) + text[match.end() :]
    return text


def at(node, here, joint):
    """The value at one outcome. `joint` lists (outcome, probability); each outcome holds the constants too."""

    def of(part):
        return at(part, here, joint)

    match node:
        case tree.Num(number):
            return number
        case tree.Name(name):
            return here[name]
        case tree.Add(terms):
            return sum(map(of, terms))
        case tree.Mul(factors):
            return math.prod(map(of, factors))
        case tree.Neg(inner):
            return -of(inner)
        case tree.Div(top, bottom):
            return of(top) / of(bottom)
        case tree.Pow(base, exponent):
            return of(base) ** of(exponent)
        case tree.Call("abs", (inner,)):
            return abs(of(inner))
        case tree.Rel(terms, ops):
            sides = list(map(of, terms))
            return all(COMPARE[op](*sides[k : k + 2]) for k, op in enumerate(ops))
        case tree.Logic(op, args):
            return {"and": all, "or": any, "not": lambda truths: not truths[0]}[op](list(map(of, args)))
    wanted = [True if isinstance(value := of(each), bool) else value for each in node.given]
    kept = [(other, p) for other, p in joint if [at(each, other, joint) for each in node.given] == wanted]

    def mean(*parts):
        return sum(p * math.prod(at(part, other, joint) for part in parts) for other, p in kept) / Fraction(
            sum(p for _, p in kept)
        )

    first, last = node.args[0], node.args[-1]
    return mean(*node.args) if node.name in ("P", "E") else mean(first, last) - mean(first) * mean(last)


def truth(statement, joint):
    try:
        return all([at(statement, here, joint) for here, _ in joint])  # noqa: C419  (undefined anywhere is undefined)
    except ZeroDivisionError:
        return None


def is_independent(members, given, joint):
    def chance(parts, like):
        return sum(
            p
            for here, p in joint
            if all(at(part, here, joint) == value for part, value in zip(parts, like, strict=True))
        )

    for values in product(*({at(part, here, joint) for here, _ in joint} for part in (*given, *members))):
        known, own = values[: len(given)], values[len(given) :]
        each = math.prod(chance((*given, member), (*known, value)) for member, value in zip(members, own, strict=True))
        if chance((*given, *members), values) * chance(given, known) ** (len(members) - 1) != each:
            return False
    return True


def satisfies(problem, joint):
    for each in problem.structures:
        if "independent" in each.kind:
            batches = [each.members] if each.kind == "independent" else combinations(each.members, 2)
            if not all(is_independent(batch, each.given, joint) for batch in batches):
                return False
        else:
            counts = {sum(at(member, here, joint) for member in each.members) for here, _ in joint}
            if not counts <= ({1} if each.kind == "partition" else {0, 1}):
                return False
    return all(truth(fact, joint) for fact in problem.facts)


def random_joint(random, about_events):
    """Sparse, a product, a product given the third name, or with the third the parity of the other two."""
    letters = "ABC" if about_events else "XYZ"
    values = [(True, False) if about_events else [Fraction(k) for k in random.sample(range(-1, 4), 2)] for _ in letters]
    constants = {name: Fraction(random.randint(-2, 6), 2) for name in "ab"}
    shape = random.choice(("sparse", "sparse", "product", "given", "parity"))
    tables = [{(k, third): random.randint(1, 4) for k in (0, 1) for third in (0, 1)} for _ in letters]
    joint = []
    for picks in product((0, 1), repeat=3):
        third = picks[2] if shape == "given" else 0
        weight = math.prod(table[k, third] for table, k in zip(tables, picks, strict=True))
        weight = {"sparse": random.choice((0, 0, 1, 2, 5)), "parity": sum(picks) % 2}.get(shape, weight)
        if weight:
            joint.append(
                (
                    {**constants, **{name: own[k] for name, own, k in zip(letters, values, picks, strict=True)}},
                    Fraction(weight),
                )
            )
    return joint


def joint_of(example):
    constants = {name.id: literal(number) for name, number in example.values if isinstance(name, tree.Name)}
    joint = []
    for chance, weight in example.values:
        if isinstance(chance, tree.Operator):
            here = dict(constants)
            for event in chance.args:
                match event:
                    case tree.Rel((name, number)):
                        here[name.id] = literal(number)
                    case tree.Logic(_, (name,)):
                        here[name.id] = False
                    case _:
                        here[event.id] = True
            joint.append((here, literal(weight)))
    return joint, constants


def check(text, random):
    try:
        problem = read_problem(text)
        (result,) = prove(problem, problem.goals[0]).results
    except SymbayesError:
        return "refused"
    claim = problem.goals[0].claim
    if result.status == "refuted":
        joint, constants = joint_of(result.counterexample)
        assert sum(p for _, p in joint) == 1 and all(p > 0 for _, p in joint), text
        assert satisfies(problem, joint), text
        here = {**joint[0][0], **constants}
        assert not at(claim, here, joint), text
        sides = [at(side, here, joint) for side in claim.terms]
        assert sides == [literal(result.counterexample.left), literal(result.counterexample.right)], text
    elif result.status != "unsolved":
        for joint in filter(None, (random_joint(random, bool(re.search(r"\b[ABC]\b", text))) for _ in range(25))):
            if satisfies(problem, joint):
                assert result.status == "proved" and truth(claim, joint) is not False, text
    return result.status


@settings(max_examples=80)
@given(st.sampled_from(TRUE_CLAIMS), st.integers(0, 10**6))
def test_verdicts_on_mutated_claims_agree_with_enumeration(text, seed):
    random = Random(seed)
    check(mutated(text, random), random)


def test_the_claims_that_are_mutated_are_proved():
    assert {check(text, Random(0)) for text in TRUE_CLAIMS} == {"proved"}
