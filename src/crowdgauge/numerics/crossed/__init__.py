"""The engine for crossed random-effects models.

The effects of one factor (the *levels*, usually tasks) have a diagonal block in the penalised normal
equations, so they are eliminated one by one. Every other effect, random or fixed, is a *column* of the
Schur complement that remains. `docs/methods/models.md` has the mathematics.
"""
