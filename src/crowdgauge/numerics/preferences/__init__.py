"""One model for pairs, rankings and best-worst: Bradley and Terry's, on the pairs that each judgement implies."""
