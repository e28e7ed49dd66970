//! Settings that are lists, in which a comma too many is harmless.

/// `None` for an empty place in the list.
#[derive(Clone)]
pub struct Item<T>(Option<T>);

pub fn item<T, E>(
    parse: impl Fn(&str) -> Result<T, E> + Clone,
) -> impl Fn(&str) -> Result<Item<T>, E> + Clone {
    move |text| {
        (!text.trim().is_empty())
            .then(|| parse(text))
            .transpose()
            .map(Item)
    }
}

pub fn values<T: Clone>(items: &[Item<T>]) -> Vec<T> {
    items.iter().filter_map(|it| it.0.clone()).collect()
}
