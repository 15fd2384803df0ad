"""The CVNN paper's experiments: one model for each split and each cell of the grid."""
