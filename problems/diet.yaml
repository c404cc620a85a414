# The diet problem, with a least and a greatest amount of each nutrient.
title: Diet problem
parameters:
  cost[j in Foods]: positive
  a[i in Nutrients, j in Foods]: nonnegative
  low[i in Nutrients], high[i in Nutrients]: nonnegative
assume:
  - low <= high
variables:
  buy[j in Foods]: nonnegative
minimize: sum(cost[j] * buy[j] for j in Foods)
subject_to:
  - low[i] <= sum(a[i, j] * buy[j] for j in Foods) <= high[i] for i in Nutrients
