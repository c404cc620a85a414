# The relaxation of winner determination in a multi-unit combinatorial auction; the multipliers are item prices.
title: Combinatorial auction
sets:
  S[j in Bids]: subset(Items)
parameters:
  value: nonnegative vector(Bids)
  stock: positive vector(Items)
variables:
  x: vector(Bids)
maximize: value' * x
subject_to:
  - price: sum(x[j] for j in Bids if i in S[j]) <= stock[i] for i in Items
  - 0 <= x <= 1
