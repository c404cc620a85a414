title: A linear program with fractions and every kind of sign
variables:
  x1, x2: nonnegative
  x3: nonpositive
  x4: scalar
maximize: 3/2 x1 - x2/3 + 2 x4 + 7
subject_to:
  - x1/2 + 2/3 x2 - x3 <= 5/4
  - -x1 + x3 + x4 == -2
  - -1 <= x2 - 12 x4 <= 10
