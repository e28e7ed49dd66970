//! The table of actions.

use memo_decoder::{Action, Code, FieldKind};
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ActionLayout {
    action: &'static str,
    code: Code,
    text_limit: Option<u32>,
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Field {
    name: &'static str,
    kind: FieldKind,
}

#[wasm_bindgen(js_name = actionLayouts)]
pub fn action_layouts() -> JsValue {
    let layouts = Action::LAYOUTS.iter().map(|layout| ActionLayout {
        action: layout.name,
        code: layout.code,
        text_limit: layout.text_limit.map(|limit| limit as u32),
        fields: (layout.fields.iter())
            .map(|field| Field {
                name: field.name,
                kind: field.kind,
            })
            .collect(),
    });
    crate::to_js(&layouts.collect::<Vec<_>>())
}
