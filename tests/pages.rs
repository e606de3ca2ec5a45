//! What the pages and pictures must get right with no browser.

use crate::harness::*;

#[test]
fn crawlers_are_kept_from_the_review_desk() {
    let home = Home::new();
    assert!(text(&home.serve(&[]).api.get("/robots.txt").is(200)).contains("Disallow: /review"));
}
