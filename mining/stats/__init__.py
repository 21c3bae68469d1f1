"""Statistical methods: logistic regression, the null model, tests and shrinkage."""
