"""The default optimiser, which runs other optimisers, its members, one after another.

`auto` chooses the course of a run: the surrogate for a small budget, `annealing` for orderings and
subsets, and otherwise a `survey` of the objective and then a series of `turns`. A turn is one
search by one member. The `schedule` chooses its kind, and the `planner` its member, start and
allowance, by the constants in `tuning`.

The turns open with descents, with hops for as long as they find better minima, and with a wide
search. After that, each kind has a share of the evaluations, which grows when it improves the best
point. If the objective is a sum over groups of variables, each group has a survey and a schedule.
"""
