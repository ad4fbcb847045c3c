//! A description's links, which say what answer gives an operation its input.

use std::collections::HashMap;

use serde_json::Value;

use crate::catalogue::{Link, Operation};

/// Gives each link, with the key of the operation that has it, to the operation that it leads to.
pub(super) fn attach_all(links: &[(String, &Value)], operations: &mut [Operation]) {
    let mut places = HashMap::new();
    for (at, each) in operations.iter().enumerate().rev() {
        places.insert(format!("{}/{}", each.path, each.method.to_lowercase()), at);
        places.extend((!each.id.is_empty()).then(|| (each.id.clone(), at)));
    }
    for (from, link) in links {
        let reference = link["operationRef"].as_str().unwrap_or_default();
        let reference = percent_encoding::percent_decode_str(reference).decode_utf8_lossy();
        let address = reference
            .split_once("/paths/")
            .map(|(_, rest)| rest.replace("~1", "/").replace("~0", "~"));
        if let Some(at) =
            link["operationId"].as_str().or(address.as_deref()).and_then(|it| places.get(it))
        {
            attach(from, link, &mut operations[*at]);
        }
    }
}

fn attach(from: &str, link: &Value, target: &mut Operation) {
    for (name, expression) in [&link["parameters"], &link["requestBody"]]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten()
    {
        let expression = expression.as_str().unwrap_or_default().trim_matches(['{', '}']);
        let take = if let Some(pointer) = expression.strip_prefix("$response.body") {
            let keys = pointer.split('/').skip(1).map(|key| {
                key.parse::<usize>()
                    .map_or_else(|_| crate::answer::selector(key), |at| format!("[{at}]"))
            });
            format!("${}", keys.collect::<String>())
        } else if let Some(header) = expression.strip_prefix("$response.header.") {
            format!("header:{header}")
        } else if let Some(sent) = ["path.", "query.", "body#/"]
            .iter()
            .find_map(|part| expression.strip_prefix("$request.")?.strip_prefix(part))
        {
            format!("sent:{}", sent.replace('/', "."))
        } else {
            continue;
        };
        let input = ["path.", "query.", "header."]
            .iter()
            .find_map(|place| name.strip_prefix(place))
            .unwrap_or(name);
        target.links.push(Link { input: input.to_owned(), from: from.to_owned(), take });
    }
}
