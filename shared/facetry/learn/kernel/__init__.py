"""Kernel SVMs: the kernels, their solver, the search for C and gamma, and a facet's SVM."""
