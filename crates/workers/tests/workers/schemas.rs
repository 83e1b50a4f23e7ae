//! What tools say about themselves, and how arguments are converted.

use everthread_workers::{CallError, ToolInfo};
use serde_json::{Value, json};

use crate::app::{App, Language};

const PRELUDE: &str = "
import enum
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from typing import *
from uuid import UUID
class Colour(enum.Enum):
    RED = 'red'
@dataclass
class Point:
    x: int
    tags: list[str] = field(default_factory=list)
class Dated(TypedDict, total=False):
    on: date
";

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

#[tokio::test]
async fn both_languages_describe_a_tool_alike() {
    let parameters = object(
        json!({"id": {"type": "string", "description": "As printed: on the receipt."}, "n": {"type": "integer", "default": 1}}),
        &["id"],
    );
    let python = "idempotent, label, icon = True, 'Find', 'search'
async def find(id: str, ctx: 'OnlyForCheckers', n: int = 1) -> 'OnlyForCheckers':
    '''Finds an order.

    Args:
        id (str): As printed:
            on the receipt.

    Never guesses.
    '''";
    let node = format!(
        "export const idempotent = true, label = 'Find', icon = 'search', parameters = {parameters};
         export const description = 'Finds an order.\\n\\nNever guesses.'; export default () => {{}}"
    );
    let expected = ToolInfo {
        description: "Finds an order.\n\nNever guesses.".into(),
        parameters,
        retry_on_error: 0,
        idempotent: true,
        label: Some("Find".into()),
        icon: Some("search".into()),
        checks_arguments: false,
        strays: Vec::new(),
    };
    for language in Language::all() {
        let app = App::new();
        let tool = app.write(language.pick("find.py", "find.js"), language.pick(python, &node));
        assert_eq!(app.describe(&tool).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn python_hints_give_the_schema_and_the_type_of_each_argument() {
    if !Language::Python.is_installed() {
        return;
    }
    let (int, text) = (json!({"type": "integer"}), json!({"type": "string"}));
    let day = json!({"type": "string", "format": "date"});
    let point = object(json!({"x": int, "tags": {"type": "array", "items": text}}), &["x"]);
    let dated = object(json!({"on": day}), &[]);
    let id = "00000000-0000-0000-0000-000000000001";
    let hints = [
        ("int", int.clone(), json!(2.0), "2"),
        ("float", json!({"type": "number"}), json!(2), "2.0"),
        ("bool", json!({"type": "boolean"}), json!(true), "True"),
        ("Any", json!({}), json!([1]), "[1]"),
        ("Literal['a', 'b']", json!({"type": "string", "enum": ["a", "b"]}), json!("b"), "'b'"),
        ("Colour", json!({"type": "string", "enum": ["red"]}), json!("red"), "<Colour.RED: 'red'>"),
        ("Optional[int]", json!({"anyOf": [int, {"type": "null"}]}), json!(null), "None"),
        ("int | str", json!({"anyOf": [int, text]}), json!("1"), "'1'"),
        ("list[date]", json!({"type": "array", "items": day}), json!(["2024-02-29"]), "[datetime.date(2024, 2, 29)]"),
        ("set[int]", json!({"type": "array", "items": int, "uniqueItems": true}), json!([1]), "{1}"),
        ("tuple[int, ...]", json!({"type": "array", "items": int}), json!([1]), "(1,)"),
        (
            "tuple[int, str]",
            json!({"type": "array", "prefixItems": [int, text], "items": {"anyOf": [int, text]}, "minItems": 2, "maxItems": 2}),
            json!([1, "a"]),
            "(1, 'a')",
        ),
        (
            "dict[str, Point]",
            json!({"type": "object", "additionalProperties": point}),
            json!({"a": {"x": 1}}),
            "{'a': Point(x=1, tags=[])}",
        ),
        (
            "Point | Dated",
            json!({"anyOf": [point, dated]}),
            json!({"on": "2024-01-02"}),
            "{'on': datetime.date(2024, 1, 2)}",
        ),
        ("Annotated[str, 'A name.']", json!({"type": "string", "description": "A name."}), json!("a"), "'a'"),
        ("Decimal", json!({"type": "number"}), json!(0.1), "Decimal('0.1')"),
        ("UUID", json!({"type": "string", "format": "uuid"}), json!(id), &format!("UUID('{id}')")),
    ];
    let app = App::new();
    for (style, future) in [("eager", ""), ("postponed", "from __future__ import annotations")] {
        for (n, (hint, schema, given, shown)) in hints.iter().enumerate() {
            let source = format!("{future}{PRELUDE}def tool{n}(x: {hint}): return [repr(x), x]");
            let tool = app.write(&format!("{style}/tool{n}.py"), &source);
            assert_eq!(app.describe(&tool).await.unwrap().parameters, object(json!({"x": schema}), &["x"]), "{hint}");
            assert_eq!(app.call(&tool, json!({"x": given})).await.unwrap()[0], *shown, "{hint}");
        }
    }
}

#[tokio::test]
async fn python_values_come_back_as_json() {
    if !Language::Python.is_installed() {
        return;
    }
    let app = App::new();
    let source =
        format!("{PRELUDE}def back(at: datetime): return [at, Point(1), {{Colour.RED: Decimal('1.10')}}, UUID(int=0)]");
    let tool = app.write("back.py", &source);
    assert_eq!(
        app.call(&tool, json!({"at": "2024-01-02T03:04:05Z"})).await.unwrap(),
        json!(["2024-01-02T03:04:05+00:00", {"x": 1, "tags": []}, {"red": "1.10"}, "00000000-0000-0000-0000-000000000000"])
    );
    let Err(CallError::Threw(refusal)) = app.call(&tool, json!({"at": "noon"})).await else { panic!() };
    assert!(refusal.starts_with("invalid arguments: `at`: "), "{refusal}");
}

#[tokio::test]
async fn a_dataclass_may_contain_itself_and_parameters_overrides_hints() {
    if !Language::Python.is_installed() {
        return;
    }
    let app = App::new();
    let source = format!(
        "{PRELUDE}@dataclass\nclass Tree:\n  kids: Annotated[list['Tree'], 1]\ndef tree(t: Tree): return repr(t)"
    );
    let tool = app.write("tree.py", &source);
    let mut expected = object(json!({"t": {"$ref": "#/$defs/Tree"}}), &["t"]);
    expected["$defs"] =
        json!({"Tree": object(json!({"kids": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}), &["kids"])});
    assert_eq!(app.describe(&tool).await.unwrap().parameters, expected);
    assert_eq!(app.call(&tool, json!({"t": {"kids": [{"kids": []}]}})).await, Ok(json!("Tree(kids=[Tree(kids=[])])")));

    let own = json!({"type": "object", "properties": {"z": {"type": "number"}}});
    let tool = app.write("own.py", &format!("parameters = {own}\ndef own(z: complex, /): return z"));
    assert_eq!(app.describe(&tool).await.unwrap().parameters, own);
    assert_eq!(app.call(&tool, json!({"z": 2})).await, Ok(json!(2)));
}

#[tokio::test]
async fn pydantic_models_from_the_apps_venv_nest_and_recurse() {
    let app = App::new();
    if !app.install(".venv", ".venv") {
        return;
    }
    let source = "from __future__ import annotations
from datetime import date
from pydantic import BaseModel, Field
class Task(BaseModel, strict=True):
    due: date
    after: list[Task] = []
class Plan(BaseModel):
    first: Task
def plan(plan: Plan, tries: int = Field(3, ge=1, description='How often.')):
    return [plan.first.after[0].due.year, plan, tries]";
    let tool = app.write("plan.py", source);
    let schema = app.describe(&tool).await.unwrap().parameters;
    let follow = |node: &Value| schema.pointer(&node["$ref"].as_str().unwrap()[1..]).unwrap();
    let task = follow(&schema["properties"]["plan"]["properties"]["first"]);
    assert_eq!(follow(&task["properties"]["after"]["items"]), task);
    assert_eq!(schema["properties"]["tries"], json!({"type": "integer", "description": "How often.", "minimum": 1}));
    assert_eq!(schema["required"], json!(["plan"]));

    let plan = json!({"first": {"due": "2024-01-01", "after": [{"due": "2023-01-01", "after": []}]}});
    assert_eq!(app.call(&tool, json!({"plan": plan})).await, Ok(json!([2023, plan, 3])));
}

#[tokio::test]
async fn an_argument_whose_default_is_none_takes_null() {
    if !Language::Python.is_installed() {
        return;
    }
    let none = json!({"type": "null"});
    let hints = [
        ("str", json!({"type": ["string", "null"]})),
        ("list[int]", json!({"type": ["array", "null"], "items": {"type": "integer"}})),
        ("Optional[int]", json!({"anyOf": [{"type": "integer"}, none]})),
        (
            "Annotated[Colour, 'Hue.']",
            json!({"anyOf": [{"type": "string", "enum": ["red"]}, none], "description": "Hue."}),
        ),
        ("Any", json!({})),
    ];
    let app = App::new();
    for (n, (hint, mut schema)) in hints.into_iter().enumerate() {
        let tool =
            app.write(&format!("tool{n}.py"), &format!("{PRELUDE}def tool{n}(x: {hint} = None): return repr(x)"));
        schema["default"] = Value::Null;
        assert_eq!(app.describe(&tool).await.unwrap().parameters, object(json!({"x": schema}), &[]), "{hint}");
        assert_eq!(app.call(&tool, json!({"x": null})).await, Ok(json!("None")), "{hint}");
    }
    let tool = app.write("other.py", "def other(x: str = 'a'): return x");
    let refusal = CallError::Threw("invalid arguments: `x`: expected str, got NoneType".into());
    assert_eq!(app.call(&tool, json!({"x": null})).await, Err(refusal));
}

#[tokio::test]
async fn every_python_reads_the_usual_ways_to_write_a_time() {
    if !Language::Python.is_installed() {
        return;
    }
    let app = App::new();
    let tool = app.write("when.py", &format!("{PRELUDE}def when(at: time, on: datetime): return [at, on]"));
    for (given, read) in [
        ("09:30:00Z", "09:30:00+00:00"),
        ("09:30z", "09:30:00+00:00"),
        ("09:30:00.5+0200", "09:30:00.500000+02:00"),
        ("09:30:00.123456789Z", "09:30:00.123456+00:00"),
        ("09:30:00-05", "09:30:00-05:00"),
        ("09:30", "09:30:00"),
    ] {
        let outcome = app.call(&tool, json!({"at": given, "on": format!("2024-01-02T{given}")})).await;
        assert_eq!(outcome, Ok(json!([read, format!("2024-01-02T{read}")])));
    }
}
