//! A picture as a list of shapes, which a template writes as SVG. Colours are classes of the style
//! sheet.

use std::borrow::Borrow;
use std::fmt;

use askama::Template;

use crate::render::output::text::{printable, width};

/// The page's width, and that of two figures side by side, in pixels.
pub const FULL_WIDTH: f64 = 1080.0;
pub const HALF_WIDTH: f64 = 514.0;
/// A generous average for the drawings' font, since the browser chooses it.
const CHARACTER_WIDTH: f64 = 6.9;
const CAPITAL_EXTRA: f64 = 2.0;

#[derive(Debug, Template)]
#[template(path = "drawing.html")]
pub struct Drawing {
    pub(super) width: f64,
    pub(super) height: f64,
    pub(super) shapes: Vec<Shape>,
}

#[derive(Debug)]
pub(super) struct Shape {
    pub form: Form,
    pub class: String,
    /// Shown under the pointer.
    pub tip: Option<String>,
}

#[derive(Debug)]
pub(super) enum Form {
    Rect(Rect),
    Dot(Point),
    Path(String),
    Text(Point, String),
    /// Reads upward.
    UprightText(Point, String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point(pub f64, pub f64);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// A coordinate, to a tenth of a pixel.
pub(super) struct Px(pub f64);

impl Drawing {
    pub(super) fn new(width: f64, height: f64) -> Self {
        Self { width, height, shapes: Vec::new() }
    }

    /// Whether it needs the page's whole width.
    pub(super) fn is_wide(&self) -> bool {
        self.width > HALF_WIDTH
    }

    pub(super) fn add(&mut self, class: &str, form: Form) -> &mut Shape {
        self.shapes.push_mut(Shape { form, class: class.to_owned(), tip: None })
    }

    pub(super) fn rect(
        &mut self,
        class: &str,
        Point(x, y): Point,
        width: f64,
        height: f64,
    ) -> &mut Shape {
        self.add(class, Form::Rect(Rect { x, y, width, height }))
    }

    pub(super) fn line(
        &mut self,
        class: &str,
        points: impl IntoIterator<Item = Point>,
    ) -> &mut Shape {
        let points: Vec<_> = points.into_iter().map(|point| point.to_string()).collect();
        self.add(class, Form::Path(format!("M{}", points.join(" "))))
    }

    /// The text is centred on the point's height. It starts there, unless its class is `middle` or
    /// `end`.
    pub(super) fn text(&mut self, class: &str, Point(x, y): Point, text: &str) -> &mut Shape {
        self.add(class, Form::Text(Point(x, y + 4.0), printable(text).into_owned()))
    }

    /// As [`Drawing::text`], cut to `room` pixels with the whole as its tip.
    pub(super) fn label(&mut self, class: &str, at: Point, text: &str, room: f64) {
        let shown = fitted(text, room);
        let shape = self.text(class, at, &shown);
        if shown != text {
            shape.tip(text);
        }
    }

    /// Adds a key of colours below all else.
    pub(super) fn legend<'a>(
        &mut self,
        left: f64,
        entries: impl IntoIterator<Item = (String, &'a str)>,
    ) {
        let mut x = f64::INFINITY;
        for (class, name) in entries {
            let room = text_width(name).min(self.width - left - 20.0);
            if x + 18.0 + room > self.width {
                (x, self.height) = (left, self.height + 20.0);
            }
            let y = self.height - 9.0;
            self.rect(&format!("key {class}"), Point(x, y - 6.0), 12.0, 12.0);
            self.label("", Point(x + 18.0, y), name, room);
            x += room + 34.0;
        }
    }

    #[cfg(test)]
    pub(super) fn of_class(&self, class: &str) -> impl Iterator<Item = &Shape> {
        self.shapes.iter().filter(move |shape| shape.class.split(' ').any(|listed| listed == class))
    }

    #[cfg(test)]
    pub(super) fn rects(&self, class: &str) -> Vec<Rect> {
        let rect =
            |shape: &Shape| if let Form::Rect(rect) = shape.form { Some(rect) } else { None };
        self.of_class(class).filter_map(rect).collect()
    }
}

impl Shape {
    pub fn tip(&mut self, text: &str) {
        self.tip = Some(fitted(text, 300.0 * CHARACTER_WIDTH));
    }

    fn tag(&self) -> &'static str {
        match self.form {
            Form::Rect(_) => "rect",
            Form::Dot(_) => "circle",
            Form::Path(_) => "path",
            Form::Text(..) | Form::UprightText(..) => "text",
        }
    }
}

impl Rect {
    pub fn right(&self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.y + self.height
    }
}

impl Px {
    /// For the template, which lends its values.
    fn of(value: impl Borrow<f64>) -> Self {
        Self(*value.borrow())
    }
}

impl fmt::Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", (self.0 * 10.0).round() / 10.0)
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Px(self.0), Px(self.1))
    }
}

pub(super) fn text_width(text: &str) -> f64 {
    let capitals = text.chars().filter(|character| character.is_uppercase()).count();
    width(&printable(text)) as f64 * CHARACTER_WIDTH + capitals as f64 * CAPITAL_EXTRA
}

/// As much of a text as `room` pixels hold.
pub(super) fn fitted(text: &str, room: f64) -> String {
    let text = printable(text);
    if text_width(&text) <= room {
        return text.into_owned();
    }
    let mut used = CHARACTER_WIDTH;
    let fits = |character: &char| {
        used += text_width(character.encode_utf8(&mut [0; 4]));
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
