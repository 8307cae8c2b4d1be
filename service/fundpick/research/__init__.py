"""Research that a person reads: the paper's experiment, and the case study's comparison of classifiers."""
