//! A replay document's JSON. Through serde, its actions take half the time of serving it, so they
//! are written by hand. A test holds the two to the same bytes.

use sodtori_engine::{Cause, Square};

use crate::canonical::{Tag, optional_tag};
use crate::{ActionEvent, Event, Replay};

// By their tags, which count from 1.
const SIDES: [&str; 3] = ["null", "\"green\"", "\"red\""];
const VERBS: [&str; 4] = ["", "BOOP", "GOOP", "MOVE"];
const DIRS: [&str; 5] = ["", "UP", "DOWN", "LEFT", "RIGHT"];

impl Replay {
    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        let Replay { format, code, names, events, seal, keys } = self;
        let mut out = Json(Vec::with_capacity(1024 + 320 * events.len()));
        out.text("{\"format\":").any(format)?.text(",\"code\":").any(code)?;
        out.text(",\"names\":").any(names)?.text(",\"events\":[");
        for (index, event) in events.iter().enumerate() {
            match (event, out.comma(index)) {
                (Event::Action(action), out) => out.action(action)?,
                (other, out) => out.any(other)?,
            };
        }
        out.text("],\"seal\":").any(seal)?;
        if !keys.is_empty() {
            out.text(",\"keys\":").any(keys)?;
        }
        out.text("}");
        Ok(out.0)
    }
}

struct Json(Vec<u8>);

impl Json {
    #[inline(always)]
    fn text(&mut self, text: &str) -> &mut Json {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    fn comma(&mut self, index: usize) -> &mut Json {
        if index > 0 { self.text(",") } else { self }
    }

    fn any(&mut self, value: &impl serde::Serialize) -> serde_json::Result<&mut Json> {
        serde_json::to_writer(&mut self.0, value).map(|()| self)
    }

    fn named(&mut self, names: &[&str], tag: u8) -> &mut Json {
        self.text(names[usize::from(tag)])
    }

    fn square(&mut self, square: Square) -> &mut Json {
        self.0.extend_from_slice(&[b'[', b'0' + square.x(), b',', b'0' + square.y(), b']']);
        self
    }

    fn action(&mut self, event: &ActionEvent) -> serde_json::Result<&mut Json> {
        let ActionEvent { seq, turn, actor, verb, from, dir, causes, goop_delta, at, sig } = event;
        self.text("{\"seq\":").any(seq)?.text(",\"turn\":").any(turn)?;
        self.text(",\"actor\":")
            .named(&SIDES, actor.tag())
            .text(",\"type\":\"")
            .named(&VERBS, verb.tag());
        self.text("\",\"from\":").square(*from).text(",\"dir\":\"").named(&DIRS, dir.tag());
        self.text("\",\"causes\":[");
        for (index, cause) in causes.iter().enumerate() {
            self.comma(index).cause(cause)?;
        }
        self.text("],\"goopDelta\":").any(goop_delta)?.text(",\"at\":").any(at)?;
        Ok(self.text(",\"sig\":\"").text(const_hex::Buffer::<32>::new().format(&sig.0)).text("\"}"))
    }

    fn cause(&mut self, cause: &Cause) -> serde_json::Result<&mut Json> {
        Ok(match cause {
            Cause::TurnEnd { next } => self
                .text("{\"t\":\"TURN_END\",\"next\":")
                .named(&SIDES, optional_tag(*next))
                .text("}"),
            rarer => self.any(rarer)?,
        })
    }
}
