"""Tables as people, spreadsheets, pandas and R save them give the same arrays, and doubtful ones are refused."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

from dualderive.errors import InputError
from dualderive.numeric.data import read_data
from dualderive.numeric.instance import Instance
from dualderive.numeric.tables.cells import from_text
from dualderive.numeric.tables.sources import Workbook
from dualderive.parse import parse_mapping

PLANTS, MARKETS = ["Seattle", "San Diego"], ["New York", "Chicago", "Topeka"]
COST = pd.DataFrame([[2.5, 1.7, 1.8], [2.4, 1.9, 1.4]], PLANTS, MARKETS)
NAMED = COST.rename_axis(index="plant", columns="market")
LONG = NAMED.stack().rename("cost")
TRANSPORT = {"cost": "matrix(plants, markets)", "supply": "vector(plants)", "demand": "vector(markets)"}
GRAPH = {"parameters": {"c[(u, v) in E]": "", "b": "vector(V)"}, "sets": {"E": "subset(V, V)"}}


def read(data, parameters, **more):
    """A text with a line break is a CSV file, and one under a file's name is given without a name."""
    problem = parse_mapping({"parameters": parameters, "variables": {"x": "scalar"}, "minimize": "0", **more})
    tables = {k: from_text(own, f"{k}.csv") if isinstance(own, str) and "\n" in own else own for k, own in data.items()}
    instance = Instance(problem, {k: Workbook([own]) if k.endswith(".csv") else own for k, own in tables.items()})
    return {own.name: instance.value(own).tolist() for own in problem.given if own.name in instance.data}


def cost_read(cost):
    members = {"plants": PLANTS, "markets": MARKETS}
    return read({"cost": cost, **members}, TRANSPORT)["cost"]


@pytest.mark.parametrize(
    "cost",
    [
        COST,
        COST.iloc[::-1, ::-1],
        COST.T,
        COST.to_csv(),
        COST.T.to_csv(),
        COST.to_csv(index=False),
        COST.to_csv(header=False),
        COST.reset_index(drop=True),
        COST.to_dict("index"),
        COST.to_dict(),
        NAMED.iloc[::-1].to_csv(sep=";", decimal=","),
        NAMED.to_csv(sep="\t"),
        NAMED.reset_index(),
        NAMED.reset_index().to_csv(),
        LONG,
        LONG.to_dict(),
        LONG.to_frame(),
        LONG.reset_index().iloc[::-1],
        LONG.iloc[::-1].to_csv(),
        LONG.swaplevel().to_csv(),
        LONG.to_csv(header=False),
        LONG.reset_index().to_csv(),
        LONG.reset_index().assign(miles=7).to_csv(index=False),
        NAMED.reset_index().melt("plant").to_csv(index=False),
        '"","New York","Chicago","Topeka"\n"Seattle",2.5,1.7,1.8\n"San Diego",2.4,1.9,1.4\n',
        '"New York" "Chicago" "Topeka"\n"San Diego" 2.4 1.9 1.4\n"Seattle" 2.5 1.7 1.8\n',
        '"","V1","V2","V3"\n"1",2.5,1.7,1.8\n"2",2.4,1.9,1.4\n',
        "V1,V2,V3\n2.5,1.7,1.8\n2.4,1.9,1.4\n",
        "0,1,2\n2.5,1.7,1.8\n2.4,1.9,1.4\n",
        "market,Chicago,New York,Topeka\nplant,,,\nSeattle,1.7,2.5,1.8\nSan Diego,1.9,2.4,1.4\n",
        "Freight,,,\n,,,\nplant,Topeka,Chicago,New York\n,$,$,$\n"
        "Seattle,1.8,1.7,2.5\nSan Diego,1.4,1.9,2.4\n\nIn 2020\n",
        "plant,market,cost\nSeattle,Topeka,1.8\n,Chicago,1.7\n,New York,2.5\n"
        "San Diego,Topeka,1.4\n,Chicago,1.9\n,New York,2.4\n",
    ],
    ids=itertools.count(),
)
def test_every_form_of_a_matrix(cost):
    assert cost_read(cost) == COST.to_numpy().tolist()


@pytest.mark.parametrize(
    "demand",
    [
        "market,demand\nTopeka,3\nNew York,1\nChicago,2\n",
        ",0\nTopeka,3\nNew York,1\nChicago,2\n",
        "market,0\nTopeka,3\nNew York,1\nChicago,2\n",
        '"","x"\n"Topeka",3\n"New York",1\n"Chicago",2\n',
        '"","market","demand"\n"1","Topeka",3\n"2","New York",1\n"3","Chicago",2\n',
        "Topeka,3\nNew York,1\nChicago,2\n",
        "Topeka,New York,Chicago\n3,1,2\n",
        ",Topeka,New York,Chicago\ndemand,3,1,2\n",
        "market,state,price,Demand (t)\nTopeka,KS,9,3\nNew York,NY,9,1\nChicago,IL,9,2\n",
        "demand,market\n3,Topeka\n1,New York\n2,Chicago\n",
        "0\n1\n2\n3\n",
        ",0\n0,1\n1,2\n2,3\n",
        "1\n2\n3\n",
        pd.Series({"Topeka": 3, "New York": 1, "Chicago": 2}),
        pd.Series([1, 2, 3]),
        pd.DataFrame({"market": MARKETS, "demand": [1, 2, 3]}).iloc[::-1],
        {"Topeka": 3, " New  York": 1, "Chicago": 2},
    ],
    ids=itertools.count(),
)
def test_every_form_of_a_vector(demand):
    assert read({"cost": COST, "demand": demand}, TRANSPORT)["demand"] == [1, 2, 3]


@pytest.mark.parametrize(
    "load",
    [
        "bus,1,2,3\nOslo,10,30,12\nBergen,20,5,6\n",
        "bus,0,1,2\nOslo,10,30,12\nBergen,20,5,6\n",
        "bus,1,2,3\n7,10,30,12\n9,20,5,6\n",
        "site,2020,2025,2030\nOslo,10,30,12\nBergen,20,5,6\n",
        ",3,1,2\nOslo,12,10,30\nBergen,6,20,5\n",
        "bus,00:00,01:00,02:00\nOslo,10,30,12\nBergen,20,5,6\n",
        "bus,2024-Q1,2024-Q2,2024-Q3\nOslo,10,30,12\nBergen,20,5,6\n",
        "site,t,MW\nOslo,10,12\nOslo,1,10\nOslo,2,30\nBergen,1,20\nBergen,2,5\nBergen,10,6\n",
        "i,t,load\n2,1,20\n1,1,10\n1,2,30\n1,3,12\n2,2,5\n2,3,6\n",
        "a,day,b\nO,2024-02-01,12\nO,2024-01-01,10\nO,2024-01-02,30\nB,2024-01-01,20\nB,2024-01-02,5\nB,2024-02-01,6\n",
    ],
    ids=itertools.count(),
)
def test_numbered_periods_are_labels_and_ascend(load):
    assert read({"load": load}, {"load": "matrix(buses, T)"})["load"] == [[10, 30, 12], [20, 5, 6]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"cost": COST, "demand": {"Boston": 1, "Chicago": 2, "Topeka": 3}}, "has 'Boston'.*lacks 'New York'"),
        ({"cost": COST, "supply": "Seattle,1\nSeattle,2\nSan Diego,3\n"}, r"supply\[Seattle\] twice"),
        ({"cost": LONG.iloc[1:].to_csv()}, r"no cost\[Seattle, New York\]"),
        ({"cost": COST.assign(Total=1).to_csv()}, "total"),
        ({"cost": LONG.reset_index().pivot_table("cost", "plant", "market", margins=True)}, "total"),
        ({"cost": COST.to_csv() + ",4.9,3.6,3.2\n"}, "no label"),
        ({"supply": "plant,supply\nSeattle,1\nSan Diego,\n"}, "empty cell"),
        ({"cost": "site,1,2,3\nOslo,10,30,12\n"}, "either line 1 is data, or line 1 is a header"),
        ({"cost": "id,a,b\n1,10,30\n2,5,6\n"}, "either the column id is data, or the column id names the rows"),
        ({"cost": "a,b,c\n1,1,5\n1,2,6\n2,1,7\n2,2,8\n"}, "either it is long.*or it is wide"),
        ({"cost": COST.to_numpy(), "supply": {"a": 1, "b": 2}, "plants": ["a", "c"]}, "disagree"),
        ({"cost": COST.to_numpy(), "supply": pd.Series([1, 2], [1, 0])}, "could follow the order"),
        ({"supply": "plant,supply\nSeattle,\nSan Diego,2\n"}, "empty cell"),
        ({"supply": "plant,supply\nSeattle,about 3\nSan Diego,2\n"}, "not a number"),
        ({"cost": "about 1.5,2\n3,4\n"}, "not a number"),
        ({"supply": "12,5\n7,25\n"}, "either its commas are decimal marks, or its first numbers name the rows"),
        ({"supply": "price\n1,5\n2,25\n"}, "either its commas are decimal marks"),
        ({"supply": "price\n1,250\n1,500\n"}, "a decimal mark or a thousands separator"),
        ({"supply": "Oslo,#N/A\nRiga,2\nBern,3\n"}, "not a number"),
        ({"cost": "site,0.1,0.2,0.3\nOslo,10,30,12\n"}, "either line 1 is data, or line 1 is a header"),
        ({"cost": COST.to_csv() + "Total cost,4.9,3.6,3.2\n"}, "total"),
        ({"cost": COST.to_csv() + "Σ,4.9,3.6,3.2\n"}, "total"),
        ({"t.csv": "plant,supply\nOslo,1,5\nRiga,2\n"}, "more cells than the header"),
        ({"supply": "plant,supply,size\nOslo,1,000,3\nRiga,2,4\n"}, "more cells than the header"),
        ({"t.csv": "   supply  size\n7   1.5   10\n3   2.0   20\n"}, "more cells than the header"),
        ({"supply": "plant;supply\nOslo;1,500\nRiga;2.5\n"}, "a decimal mark or a thousands separator"),
        ({"other.csv": "a,b\n1,2\n"}, "needs a name"),
    ],
    ids=itertools.count(),
)
def test_what_is_in_doubt_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read(data, TRANSPORT)


@pytest.mark.parametrize("labels", [("Feb", "Jan", "Mar"), ("t1", "t10", "t2"), ("Friday", "Monday", "Tuesday")])
def test_periods_that_the_alphabet_sorted_are_refused_where_order_matters(labels):
    data = {"a": dict(zip(labels, (1, 2, 3), strict=True))}
    assert read(data, {"a": "vector(T)"})["a"] == [1, 2, 3]
    with pytest.raises(InputError, match="as the alphabet sorts them"):
        read(data, {"a": "vector(T)"}, subject_to=["x >= a[t] - a[t-1] for t in 2..T"])


def test_a_masked_entry_is_no_number():
    with pytest.raises(InputError, match="finite"):
        read({"a": np.ma.array([1, 2], mask=[False, True])}, {"a": "vector(n)"})


def test_data_without_labels_needs_one_order_to_follow():
    parameters = {"a, b, c": "vector(n)"}
    assert read({"a": {"u": 1, "v": 2}, "b": {"u": 3, "v": 4}, "c": [5, 6]}, parameters)["c"] == [5, 6]
    with pytest.raises(InputError, match="a and b differ in order"):
        read({"a": {"u": 1, "v": 2}, "b": {"v": 4, "u": 3}, "c": [5, 6]}, parameters)


@pytest.mark.parametrize("row", ["x >= a[t] - b[t-1] for t in 2..T", "x >= a[1]", "x >= t * a[t] for t in T"])
def test_where_order_matters_the_data_must_agree_on_it(row):
    data = {"a": {"Jan": 1, "Feb": 2}, "b": {"Feb": 4, "Jan": 3}}
    with pytest.raises(InputError, match="the order of T matters"):
        read(data, {"a, b": "vector(T)"}, subject_to=row)
    assert read(data | {"T": ["Jan", "Feb"]}, {"a, b": "vector(T)"}, subject_to=row)["b"] == [3, 4]


def test_ranges_in_numbers_are_matched_where_they_share_labels():
    data = {"a": {"u": 1, "v": 2}, "b": {"v": 4, "u": 3}, "c": {"q": 5, "p": 6}}
    assert read(data, {"a, b, c": "vector(2)"}) == {"a": [1, 2], "b": [3, 4], "c": [5, 6]}


def test_classes_beside_the_rows_are_not_their_names():
    data = {"X": "a,b,kind\n1,2,cat\n3,4,dog\n5,6,cat\n", "y": "kind,y\ncat,1\ndog,0\ncat,1\n"}
    assert read(data, {"X": "matrix(n, p)", "y": "vector(n)"})["y"] == [1, 0, 1]


def test_a_shuffled_frame_keeps_its_order():
    frame = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [5.0, 6, 7, 8]}).iloc[[3, 0, 2]]
    found = read(
        {"X": frame, "y": frame.b.to_numpy(), "w": frame.a.iloc[::-1].iloc[::-1]},
        {"X": "matrix(n, p)", "y, w": "vector(n)"},
    )
    assert (found["X"], found["y"], found["w"]) == ([[4, 8], [1, 5], [3, 7]], [8, 5, 7], [4, 1, 3])


@pytest.mark.parametrize(
    "data",
    [
        {"E": "from,to,c\ns,t,4\nu,t,5\ns,u,6\n"},
        {"E": ",from,to,note,c\n0,s,t,x,4\n1,u,t,y,5\n2,s,u,z,6\n"},
        {"E": "a,z\ns,t\nu,t\ns,u\n", "c": "a,z,cost\ns,u,6\ns,t,4\nu,t,5\n"},
        {"E": "s,t\nu,t\ns,u\n", "c": ",s,u,t\ns,,6,4\nu,,,5\nt,,,\n"},
        {"E": [("s", "t"), ("u", "t"), ("s", "u")], "c": {("s", "u"): 6, ("u", "t"): 5, ("s", "t"): 4}},
        {"E": pd.DataFrame({"tail": list("sus"), "head": list("ttu"), "c": [4, 5, 6]})},
        {"E": [[1, 3], [2, 3], [1, 2]], "c": [4, 5, 6]},
        {"E": "c,to,from\n4,t,s\n5,t,u\n6,u,s\n"},
        {"E": "Roads\n\nfrom,to,c\n,,km\ns,t,4\nu,t,5\n\ns,u,6\n\nSurveyed in May\n"},
        {"E": "first,1,3\nsecond,2,3\nthird,1,2\n", "c": [4, 5, 6]},
        {"E": "id,from,to,c\n1,1,3,4\n2,2,3,5\n3,1,2,6\n"},
        {"E": "id,node1,node2,c\n1,1,3,4\n2,2,3,5\n3,1,2,6\n"},
        {"E": "Line,p,q,c\n1,1,3,4\n2,2,3,5\n3,1,2,6\n"},
        {"E": "ToBus,lanes,from_bus,c\n3,2,1,4\n3,1,2,5\n2,1,1,6\n"},
        {"E": "1,3\n2,3\n1,2\n", "c": "4,5,6\n"},
        {"E": "from,to,c\n10,30,4\n20,30,5\n10,20,6\n", "b": "node,b\n30,-1\n10,1\n20,0\n"},
        {"E": "from,to,c\n0,2,4\n1,2,5\n0,1,6\n", "b": "node,b\n0,1\n1,0\n2,-1\n"},
        {"E": "from,to,c\n1,3,4\n2,3,5\n1,2,6\n", "b": ",b\n0,1\n1,0\n2,-1\n"},
    ],
    ids=itertools.count(),
)
def test_every_form_of_a_graph(data):
    found = read({"b": {"s": 1, "u": 0, "t": -1}} | data, **GRAPH)
    assert (found["E"], found["c"], found["b"]) == ([[1, 3], [2, 3], [1, 2]], [4, 5, 6], [1, 0, -1])


@pytest.mark.parametrize(
    "subsets",
    [
        "set,element\nA,p\nC,q\nA,r\n",
        {"C": ["q"], "A": ["p", "r"]},
        [["p", "r"], [], ["q"]],
    ],
)
def test_a_family_of_subsets(subsets):
    data = {"S": subsets, "c": {"A": 1, "B": 2, "C": 3}, "w": {"p": 1, "q": 1, "r": 1}}
    found = read(data, {"c": "vector(sets)", "w": "vector(n)"}, sets={"S[j in sets]": "subset(n)"})
    assert found["S"] == [[1, 1], [1, 3], [3, 2]]


@pytest.mark.parametrize(
    ("declaration", "text", "wanted"),
    [
        ({"d[i in m, j in n, k in p]": ""}, "i,j,k,d\na,u,1,1\nb,u,1,3\na,u,2,2\nb,u,2,4\n", [[[1, 2]], [[3, 4]]]),
        ({"d[i in m]": "matrix(n, p)"}, "i,j,s,t\na,u,1,2\nb,u,3,4\n", [[[1, 2]], [[3, 4]]]),
        ({"d[i in n, y in Y[i]]": ""}, "i,y,d\na,u,1\nb,w,3\na,v,2\n", [1, 2, 3]),
        ({"d[i in n, y in Y[i]]": ""}, "a,5,7\nb,3\n", [5, 7, 3]),
        ({"d[i in n, y in Y[i]]": ""}, "5,7\n3\n", [5, 7, 3]),
        ({"d[i in n, j in n if i < j]": ""}, ",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n", [1, 2, 3]),
        ({"d[t in 0..T]": ""}, "t,d\n1,5\n0,4\n2,6\n", [4, 5, 6]),
        ({"d": "matrix(n, n)"}, ",b,a\na,1,2\nb,3,4\n", [[2, 1], [4, 3]]),
        ({"d": "member(K) vector(n)"}, "name,d\nu,cat\nv,dog\nw,cat\n", [1, 2, 1]),
        ({"d": "member(K) vector(n)"}, "2\n1\n3\n", [2, 1, 3]),
        ({"d": "member(K) vector(n)"}, "2,1,3\n", [2, 1, 3]),
        ({"d": "member(K) matrix(m, n)"}, ",p,q\nrice,5,1\nbeans,1,7\n", [[5, 1], [1, 7]]),
        ({"d": "matrix(m, n)"}, "My data\n\n2 8 5\n6 4 5\n\nSource: a survey\n", [[2, 8, 5], [6, 4, 5]]),
        ({"d": "matrix(m, n)"}, "My data\n\n8;3\n\nSource: a survey\n", [[8, 3]]),
        ({"d": "complex vector(n)"}, "name,d\nu,1+2j\nv,3\n", [1 + 2j, 3]),
        ({"d": "vector(n)"}, "d\n12,5\n7,25\n", [12.5, 7.25]),
        ({"d": "vector(n)"}, "0,5\n0,05\n", [0.5, 0.05]),
        ({"d": "vector(n)"}, "-1.200,5\n7\n", [-1200.5, 7]),
        ({"d": "vector(n)"}, "0,5\n1,7\n", [5, 7]),
        ({"d": "vector(n)"}, "8,3\n", [8, 3]),
        ({"d": "vector(n)"}, "Sugar,3\nTotal fat,4\n", [3, 4]),
        ({"d": "matrix(m, n)"}, "12,5\n7,25\n", [[12, 5], [7, 25]]),
        ({"d": "scalar"}, "rate\n0,5\n", 0.5),
        ({"d": "vector(n)"}, "size,id\n5,2\n6,1\n", [6, 5]),
        ({"d": "matrix(plants, markets)"}, "market,1,2\n1,5,7\n2,6,8\n3,0,9\n", [[5, 6, 0], [7, 8, 9]]),
        ({"d": "matrix(plants, markets)"}, "year,market,plant,d\n2020,1,1,5\n2020,2,1,6\n", [[5, 6]]),
        ({"d": "matrix(m, n)"}, "task,crew,start,end,d\na,u,1,2,5\na,v,3,4,6\n", [[5, 6]]),
        ({"d": "matrix(m, n)"}, "1/2,2,-1/3\n1/4,5,6\n", [[0.5, 2, -1 / 3], [0.25, 5, 6]]),
        ({"d": "matrix(m, n)"}, "Loads\nplant,1/15,1/16\na,5,3/4\n", [[5, 0.75]]),
        ({"d": "matrix(m, n)"}, ",1/2,1/3\n1/4,5,3/4\n", [[5, 0.75]]),
        ({"d": "matrix(m, n)"}, "plant,date,d\na,1/15,5\na,1/16,1/2\n", [[5, 0.5]]),
        ({"d": "matrix(m, n)"}, "1.0D+00 2\n4.0D-01 5\n", [[1, 2], [0.4, 5]]),
        ({"d": "matrix(m, n)"}, "1,5 2,5\n3,5 4\n", [[1.5, 2.5], [3.5, 4]]),
        ({"d": "vector(n)"}, "month,d\n2020-02,5\n2020-01,6\n", [6, 5]),
        ({"d": "scalar"}, "rate\n5%\n", 0.05),
    ],
)
def test_other_declarations(declaration, text, wanted):
    assert read({"d": text}, declaration)["d"] == wanted


def test_a_table_of_columns_and_one_of_scalars():
    parameters = {"cost, cap": "vector(gens)", "bus[g in gens]": "member(buses)", "load": "vector(buses)", "r, s": ""}
    data = {
        "g.csv": "Generators\n\nname,Bus,note,cost,cap\n,,,$/MWh,MW\ncoal,south,old,20,300\ngas,north,,50,200\n",
        "l.csv": "bus,load\nnorth,1\nsouth,2\n",
        "s.csv": "name,value\nr,5\ns,6\n",
        "cap": {"gas": 7, "coal": 8},
    }
    found = read(data, parameters)
    assert [found[name] for name in ("cost", "cap", "bus", "load", "r", "s")] == [
        [20, 50],
        [8, 7],
        [2, 1],
        [1, 2],
        5,
        6,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "   cost  cap\n0   1.5   10\n1   2.0   20\n",
        '"cost" "cap"\n"5" 1.5 10\n"3" 2 20\n',
        "#,cost,cap\n1,1.5,10\n2,2,20\n",
        "name,cost,cap,\na,1.5,10,99\nb,2,20,\n",
    ],
)
def test_row_numbers_and_a_margin_do_not_shift_the_columns(text):
    found = read({"t.csv": text}, {"cost, cap": "vector(n)"})
    assert (found["cost"], found["cap"]) == ([1.5, 2], [10, 20])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,value\nr,0,5\n", "more cells than the header"),
        ("name,low,high\nr,1,5\n", "its row has 2 numbers"),
        ("name,value\nr,1\nr,3\n", "two rows are named r"),
    ],
)
def test_a_scalar_takes_no_number_that_is_in_doubt(text, message):
    assert read({"t.csv": "name,id,value\nr,1,5\n"}, {"r": ""}) == {"r": 5}
    with pytest.raises(InputError, match=message):
        read({"t.csv": text}, {"r": ""})


def test_names_are_found_in_any_column_and_slips_in_them_are_refused():
    data = {"t.csv": "cost,cap,name\n1,2,u\n3,4,v\n", "floor": {"v": 6, "u": 5}}
    assert read(data, {"cost, cap, floor": "vector(n)"})["floor"] == [5, 6]
    assert read({"t.csv": "cost,id\n5,2\n6,1\n"}, {"cost": "vector(n)"})["cost"] == [6, 5]
    with pytest.raises(InputError, match="both 'Riga' and 'RIGA'"):
        read({"E": "from,to\nOslo,Riga\nBern,RIGA\n"}, **GRAPH)


def test_a_workbook_as_pandas_writes_it(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx", engine="openpyxl") as writer:
        LONG.to_excel(writer, sheet_name="cost", startrow=2, startcol=1)
        pd.DataFrame({"plant": PLANTS[::-1], "supply": [2, 1]}).to_excel(writer, sheet_name="plants of ours")
        pd.DataFrame({"market": MARKETS, "demand": [1, 2, 3]}).to_excel(writer, sheet_name="Markets", index=False)
        pd.DataFrame({"by": ["me"]}).to_excel(writer, sheet_name="notes")
    found = read(read_data([str(book)]), TRANSPORT)
    assert (found["cost"], found["supply"], found["demand"]) == (COST.to_numpy()[::-1].tolist(), [2, 1], [1, 2, 3])


def test_shuffling_the_rows_and_columns_of_any_file_changes_nothing():
    random = np.random.default_rng(0)
    for _ in range(30):
        rows, columns = ([f"{letter}{k}a" for k in range(random.integers(1, 5))] for letter in "pm")
        frame = pd.DataFrame(random.integers(0, 4, (len(rows), len(columns))), rows, columns)
        shuffled = frame.loc[random.permutation(rows), random.permutation(columns)].rename_axis("plant")
        saved = shuffled.stack().sample(frac=1, random_state=1).rename("cost") if random.integers(2) else shuffled
        text = saved.to_csv(sep=random.choice([",", ";", "\t"]))
        for cost in (text, saved, pd.read_csv(io.StringIO(saved.to_csv()))):
            found = read({"cost": cost, "plants": rows, "markets": columns}, TRANSPORT)
            assert found["cost"] == frame.to_numpy().tolist(), text


def one(text, kind="vector(n)"):
    return read({"d": text}, {"d": kind})["d"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("name,d\na,1\nb,2\nc,2\nMean,1.67\n", "vector(n)"),
        ("name,d\na,1\nb,3\nWeighted average,2.6\n", "vector(n)"),
        ("name,d\na,1\nb,2\nc,2\nMean cost,1.7\n", "vector(n)"),
        ("id,d\n1,1\n2,3\nTotal,4\n", "vector(n)"),
        ({"a": 1, "b": 3, "Average": 2}, "vector(n)"),
        (",x,y,Avg.\na,1,3,2\nb,2,6,4\n", "matrix(m, n)"),
        ("a,1,3\nb,2,6\n\nAverage,1.5,4.5\n", "matrix(m, n)"),
        (",x,y\na,1,3\nb,2,6\nMin,1,3\nMax,2,6\n", "matrix(m, n)"),
        (",x,y\na,1,3\nb,2,6\nMean,1.5,4.5\nSD,0.71,2.12\n", "matrix(m, n)"),
        ("i,j,d\na,x,1\nb,x,3\nMedian,x,2\na,y,5\nb,y,7\nMedian,y,6\n", "matrix(m, n)"),
    ],
)
def test_a_summary_is_no_member(text, kind):
    with pytest.raises(InputError, match=r"looks like a (summary|total)"):
        one(text, kind)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Good,3\nAverage,2\nPoor,1\n", [3, 2, 1]),
        ("Good,1\nPoor,3\nAverage,7\n", [1, 3, 7]),
        ("Ann,1\nBob,3\nMax,2\n", [1, 3, 2]),
        ("LA,2\nSF,6\nSD,2\n", [2, 6, 2]),
        ("5 min,1\n10 min,1\n15 min,1\n", [1, 1, 1]),
        ("pack,d\n3 kg,5\n4 kg,6\n", [5, 6]),
        ("name,pack,d\na,3 kg,5\nb,4 kg,6\n", [5, 6]),
        ("name,seat,fare\na,1A,5\nb,2B,6\n", [5, 6]),
        ("name,due,fare\na,3 May,5\nb,4 May,6\n", [5, 6]),
        ("city,pop\nRiga,2\nBern,3\n", [2, 3]),
        ("item,2020 price\nRiga,2\nBern,3\n", [2, 3]),
        ("day,closed\nMon,2\nTue,3\n", [2, 3]),
        ("Survey:,spring\ncity,pop\nRiga,2\nBern,3\n", [2, 3]),
        ("Survey,spring\ncity,d (t)\nRiga,2\nBern,3\n", [2, 3]),
        ("city,pop\nUnit,people\nRiga,2\nBern,3\n", [2, 3]),
        ("Prices\nprice\n2\n3\n", [2, 3]),
    ],
)
def test_what_only_looks_like_a_summary_a_unit_or_a_slip_is_read(text, wanted):
    assert one(text) == wanted


def test_a_listed_member_may_have_the_name_of_a_summary():
    data, sets = {"d": "Low,1\nHigh,3\nAverage,2\n"}, {"n": ["Low", "Average", "High"]}
    assert read(data, {"d": "vector(n)"}, sets=sets)["d"] == [1, 2, 3]


TABLEAU = COST.assign(Supply=[35, 60]).T.assign(demand=[32, 30, 27, np.nan]).T


@pytest.mark.parametrize("cost", [TABLEAU, TABLEAU.to_csv(), TABLEAU.fillna(95).to_csv(), TABLEAU.T.to_csv()])
def test_the_margins_of_a_table_give_the_vectors_that_they_are_named_after(cost):
    found = read({"cost": cost}, TRANSPORT)
    assert (found["cost"], found["supply"], found["demand"]) == (COST.to_numpy().tolist(), [35, 60], [32, 30, 27])
    found = read({"supply": [1, 2], "cost": cost}, TRANSPORT)
    assert (found["cost"], found["supply"]) == (COST.to_numpy().tolist(), [1, 2])


def test_a_column_with_the_name_of_a_vector_may_be_a_member():
    table, fit = "x,y\n1,2\n3,4.5\n", {"X": "matrix(n, p)", "y": "vector(n)"}
    assert read({"X": table, "y": [0, 1]}, fit)["X"] == [[1, 2], [3, 4.5]]
    assert read({"X": table, "y": table}, fit)["X"] == [[1], [3]]
    data = {"A": ",fat,salt\nrice,1,2\nfish,3,4\n", "salt": [2, 4], "need": {"fat": 1, "salt": 1}}
    assert read(data, {"A": "matrix(m, n)", "salt": "vector(m)", "need": "vector(n)"})["A"] == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("name,d\na,3 kg\nb,4 kg\n", "vector(n)", "kg' is not a number"),
        ("name,weight,price\na,3 kg,5\nb,500 g,6\n", "vector(n)", "'3 kg' is not a number"),
        ("name,d,price\na,low,5\nb,high,6\n", "vector(n)", "'low' is not a number"),
        ("name,p,q,w\na,5,1,3kg\nb,6,2,4kg\n", "matrix(m, n)", "'3kg' is not a number"),
        ("a,USD 3,5,1\nb,USD 4,6,2\n", "matrix(m, n)", "'USD 3' is not a number"),
        ("weight,p,q\n3 kg,5,1\n4 kg,6,2\n", "matrix(m, n)", "either the column of '3 kg' is data"),
        ("a,3 kg\nb,4\nc,5\n", "vector(n)", "either line 1 is data"),
        ("Oslo,unknown\nRiga,2\nBern,3\n", "vector(n)", "write a number for 'unknown'"),
        ("city,pop\nOslo,many\nRiga,2\n", "vector(n)", "either line 2 is data"),
        ("p1,shut\np2,2\np3,3\n", "vector(n)", "either line 1 is data"),
        ("Jan,shut\nFeb,2\nMar,3\n", "vector(n)", "either line 1 is data"),
        (",x,y\na,shut,shut\nb,1,2\n", "matrix(m, n)", "either line 2 is data"),
    ],
)
def test_a_unit_or_a_word_does_not_hide_a_row_or_a_column(text, kind, message):
    with pytest.raises(InputError, match=message):
        one(text, kind)


def test_the_other_data_tells_labels_from_units_and_a_header_from_a_row():
    data = {"A": "pack,p,q\n3 kg,5,1\n4 kg,6,2\n", "b": {"4 kg": 1, "3 kg": 2}}
    assert read(data, {"A": "matrix(m, n)", "b": "vector(m)"})["b"] == [2, 1]
    data = {"a": "city,pop\nStadt,Leute\nRiga,2\nBern,3\n", "b": {"Riga": 1, "Bern": 2}}
    assert read(data, {"a, b": "vector(n)"})["a"] == [2, 3]
