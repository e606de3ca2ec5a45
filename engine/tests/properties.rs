use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sodtori_engine::*;

fn position() -> impl Strategy<Value = Position> {
    ("(G|g|R|r|o|o|\\.|\\.|\\.|\\.|\\.|\\.){64}", prop::bool::ANY).prop_map(|(letters, green)| {
        let rows: Vec<_> = (0..8).map(|y| &letters[y * 8..][..8]).collect();
        format!("{} {}", rows.join("/"), if green { "green" } else { "red" }).parse().unwrap()
    })
}

fn rules() -> impl Strategy<Value = RuleSet> {
    prop::sample::select(RuleSet::ALL)
}

fn tatos(position: Position) -> usize {
    Square::all().filter(|&square| position.at(square) == Some(Piece::Tato)).count()
}

/// The three reflections, each its own inverse, generate every symmetry of the board.
fn reflect(square: Square, axis: u8) -> Square {
    let (x, y) = (square.x(), square.y());
    let (x, y) = [(7 - x, y), (x, 7 - y), (y, x)][usize::from(axis)];
    Square::new(x, y).unwrap()
}

fn mirror(position: Position, axis: u8, swap: bool) -> Position {
    let recolour = |side: Side| if swap { !side } else { side };
    Position::from_fn(position.to_act().map(recolour), |at| match position.at(reflect(at, axis)) {
        Some(Piece::Potuh { side, summoned }) => {
            Some(Piece::Potuh { side: recolour(side), summoned })
        }
        other => other,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pieces_are_conserved(before in position(), rules in rules()) {
        let side = before.to_act().unwrap();
        for action in before.legal_actions(rules) {
            let Resolution { after, causes, .. } = before.resolve(rules, action).unwrap();
            prop_assert_eq!(after.potuhs(side).count(), before.potuhs(side).count());
            prop_assert_eq!(after.potuhs(!side).count() + causes.captures(), before.potuhs(!side).count());
            prop_assert_eq!(tatos(after), tatos(before) + usize::from(action.verb == Verb::Goop));
        }
    }

    #[test]
    fn mirroring_a_position_mirrors_its_outcomes(
        before in position(), rules in rules(), axis in 0..3u8, swap: bool,
    ) {
        let mirrored = mirror(before, axis, swap);
        prop_assert_eq!(mirrored.legal_actions(rules).count(), before.legal_actions(rules).count());
        for action in before.legal_actions(rules) {
            let from = reflect(action.from, axis);
            let dir = Dir::between(from, reflect(action.from.step(action.dir).unwrap(), axis)).unwrap();
            let plain = before.resolve(rules, action).unwrap();
            let other = mirrored.resolve(rules, Action { from, dir, ..action }).unwrap();
            prop_assert_eq!(other.after, mirror(plain.after, axis, swap));
            prop_assert_eq!(other.causes.len(), plain.causes.len());
        }
    }

    #[test]
    fn a_preview_equals_the_result(rules in rules(), picks in prop::collection::vec(0..999usize, 0..120)) {
        let mut game = Match::start(rules, Position::opening(Side::Red), HouseRules::default(), 0);
        for pick in picks {
            let legal: Vec<_> = game.position().legal_actions(rules).collect();
            let Some(&action) = legal.get(pick % legal.len().max(1)) else { break };
            let preview = game.position().resolve(rules, action).unwrap();
            prop_assert_eq!(game.act(action, 0).unwrap().causes, preview.causes);
            prop_assert_eq!(game.position(), preview.after);
        }
    }

    #[test]
    fn a_position_survives_its_text(position in position()) {
        prop_assert_eq!(position.to_string().parse(), Ok(position));
    }

    #[test]
    fn the_cpu_takes_the_most_captures_on_offer(position in position(), rules in rules(), seed: u64) {
        let captures = |action| position.resolve(rules, action).unwrap().causes.captures();
        let most = position.legal_actions(rules).map(captures).max();
        prop_assert_eq!(greedy_action(position, rules, seed).map(captures), most);
    }
}
