use std::collections::BTreeSet;

use e2e_api::Goal;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::descriptions::{Resource, ancestors, openapi, resources, seeded};
use crate::project::Project;

fn names(calls: &[Value]) -> Vec<&str> {
    calls.iter().map(|call| call["name"].as_str().unwrap()).collect()
}

fn shop() -> Project {
    let product = Resource::new("product", &["supplier"]);
    Project::with(&openapi(&[product, Resource::new("supplier", &[])]))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_plan_makes_each_ancestor_once_and_before_its_children(all in resources(false)) {
        let project = Project::with(&openapi(&all));
        for goal in &all {
            let calls = project.calls(&goal.create(), json!({})).unwrap();
            let mut made = names(&calls);
            for (at, noun) in made.iter().enumerate() {
                prop_assert!(ancestors(&all, noun).iter().all(|each| made[..at].contains(each)));
            }
            prop_assert_eq!(made.pop(), Some(goal.noun));
            made.sort();
            prop_assert_eq!(made, Vec::from_iter(ancestors(&all, goal.noun)));
        }
    }

    #[test]
    fn a_plan_binds_exactly_the_required_inputs_and_each_id_to_its_parent(all in resources(false)) {
        let project = Project::with(&openapi(&all));
        for goal in &all {
            let call = project.calls(&goal.create(), json!({})).unwrap().pop().unwrap();
            let inputs = call["inputs"].as_object().unwrap();
            let ids = goal.parents.iter().map(|parent| goal.id_of(parent));
            let required = ids.chain(goal.fields.iter().map(|(name, _)| name.to_string()));
            prop_assert_eq!(BTreeSet::from_iter(inputs.keys().cloned()), required.collect());
            for parent in &goal.parents {
                let source = inputs[&goal.id_of(parent)].as_str().unwrap();
                prop_assert!(source.starts_with(&format!("← {parent} $.id ")), "{source}");
            }
        }
    }

    #[test]
    fn planning_ends_and_fails_exactly_where_it_meets_a_circle(all in resources(true)) {
        let project = Project::with(&openapi(&all));
        for goal in &all {
            let is_in_a_circle = |noun: &&str| ancestors(&all, noun).contains(noun);
            let meets_a_circle = ancestors(&all, goal.noun).iter().any(is_in_a_circle);
            let error = project.calls(&goal.create(), json!({})).err().map(|why| why.to_string());
            prop_assert_eq!(error.is_some(), meets_a_circle, "{:?}", error);
            prop_assert!(error.is_none_or(|why| why.contains("in a circle")));
        }
    }
}

#[test]
fn a_given_id_breaks_a_circle() {
    let circle = [Resource::new("product", &["coupon"]), Resource::new("coupon", &["product"])];
    let project = Project::with(&openapi(&circle));
    assert!(project.calls("POST /products", json!({})).is_err());
    let calls = project.calls("POST /products", json!({ "coupon.product_id": "7" })).unwrap();
    assert_eq!(names(&calls), ["coupon", "product"]);
    assert_eq!(calls[0]["inputs"]["product_id"], "= 7 (given)");
}

#[test]
fn a_given_value_must_have_an_input_and_fit_it() {
    let error = |set| shop().calls("POST /products", set).unwrap_err().to_string();
    assert!(error(json!({ "quantity": "1.5" })).contains("quantity takes a whole number"));
    assert!(error(json!({ "quantiti": "1" })).contains("The nearest fields are: quantity"));
}

#[test]
fn only_a_record_that_the_plan_did_not_make_counts_as_another_persons() {
    let (project, delete) = (shop(), "DELETE /products/{product_id}");
    let changes = |set: Value| {
        let goal = Goal::new(delete, set.as_object().unwrap().clone());
        project.api.plan(&[goal]).unwrap().changes_to_others(&project.api)
    };
    assert_eq!(changes(json!({})), []);
    assert_eq!(changes(json!({ "product_id": "7" })), [(delete.to_owned(), vec!["7".to_owned()])]);
}

#[test]
fn an_author_is_no_user_where_the_api_makes_authors() {
    let all = [
        Resource::new("book", &["author"]),
        Resource::new("author", &[]),
        Resource::new("user", &[]),
    ];
    let calls = Project::with(&openapi(&all)).calls(&all[0].create(), json!({})).unwrap();
    assert_eq!(names(&calls), ["author", "book"]);
}
