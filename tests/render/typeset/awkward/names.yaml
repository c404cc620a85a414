title: "50% of R&D_costs: $x$ \\input{notes} <b>#1</b> *é* [a](b) ≤ 双"
parameters:
  unit_cost_of_production[p in Products, t in Periods]: positive
  demand_forecast[p in Products, t in Periods]: nonnegative
  theta_old, xbar, Qf, coût, cost_, a__b, delta: positive
variables:
  quantity_produced[p in Products, t in Periods]: nonnegative
  x1, x_1, lambda_hat: scalar
minimize: >
  sum(unit_cost_of_production[p, t] * quantity_produced[p, t] for p in Products, t in Periods)
  + theta_old * (x1 - xbar)^2 + Qf * exp(x_1 - coût) + cost_ * abs(lambda_hat - a__b)
subject_to:
  marginal_value_of_demand: quantity_produced[p, t] + delta * x1 >= demand_forecast[p, t] for p in Products, t in Periods
latex:
  delta: \Delta t^{\text{ref}}
