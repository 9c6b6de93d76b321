"""How well a set of examples is recognised. docs/evaluation.md explains the protocols."""
