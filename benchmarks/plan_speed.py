"""CPU seconds to learn a crowd and to plan with it. `python benchmarks/plan_speed.py`"""

from timing import cpu_seconds, print_table  # isort: skip

from dataclasses import replace

import crowdgauge as cg

TASKS = (200, 20_000, 2_000_000)


def pilot(crowd, tasks, answers, gold=True):
    simulated = cg.simulate(cg.Design(tasks, max(40, tasks // 50), answers), crowd)
    return simulated if gold else replace(simulated, gold=None)


def learning():
    typical = cg.Crowd.typical(0.75, 4)
    for name, ratings in {
        "choice, 150 × 3": pilot(typical, 150, 3),
        "choice, 150 × 3, no gold": pilot(typical, 150, 3, gold=False),
        "choice, 200,000 × 5": pilot(typical, 200_000, 5),
        "continuous, 150 × 3": pilot(cg.Crowd.continuous(), 150, 3),
        "ordinal, 150 × 3": pilot(cg.Crowd.ordinal(), 150, 3),
    }.items():
        cg.Crowd.from_pilot(ratings)
        yield name, cpu_seconds(lambda ratings=ratings: cg.Crowd.from_pilot(ratings), 0.5)


def planning():
    learnt = cg.Crowd.from_pilot(pilot(cg.Crowd.typical(0.75, 4), 150, 3))
    cg.plan(learnt)
    for name, crowd, goal in (
        ("pilot, target 85%", learnt, lambda tasks: {"target": 0.85}),
        ("pilot, budget of 5 answers a task", learnt, lambda tasks: {"budget": tasks / 4}),
        ("pilot, unreachable target", learnt, lambda tasks: {"target": 0.995}),
        ("pilot, target 85%, majority vote", learnt, lambda tasks: {"target": 0.85, "aggregate": "majority"}),
        ("CrowdED's crowd, target 95%", cg.Crowd.choice(3, 0.4), lambda tasks: {"target": 0.95}),
        ("ordinal ratings, reliability 0.9", cg.Crowd.ordinal(), lambda tasks: {"target": 0.9}),
    ):
        yield name, *(cpu_seconds(lambda n=n, c=crowd, g=goal: cg.plan(c, n, **g(n)), 0.1) for n in TASKS)


if __name__ == "__main__":
    print_table(["simulated pilot", "Crowd.from_pilot"], learning())
    print()
    print_table(["plan", *(f"{tasks:,} tasks" for tasks in TASKS)], planning())
