title: A linear program in the entries of a vector
variables:
  x: nonnegative vector(3)
minimize: 0.5*x[1] + 2*x[2] + 1.25*x[3]
subject_to:
  - x[1] + x[2] >= 3
  - x[2] + 4*x[3] >= 2.5
  - 2*x[1] - x[3] == 1
