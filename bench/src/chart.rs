//! Line charts as SVG, with a logarithmic horizontal axis.

use crate::output::grouped;

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
pub const PALETTE: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 380.0;
const LEFT: f64 = 84.0;
const RIGHT: f64 = WIDTH - 40.0;
const TOP: f64 = 36.0;
const BOTTOM: f64 = HEIGHT - 96.0;

pub struct LineChart {
    pub title: String,
    pub x_label: &'static str,
    pub y_label: &'static str,
    pub y_scale: Scale,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    pub colour: &'static str,
    pub points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy)]
pub enum Scale {
    Percent,
    Logarithmic,
}

impl Scale {
    fn position(self, value: f64) -> f64 {
        match self {
            Self::Percent => value,
            Self::Logarithmic => value.log10(),
        }
    }
}

struct Axis {
    scale: Scale,
    ticks: Vec<f64>,
    pixels: (f64, f64),
}

impl Axis {
    fn new(scale: Scale, values: impl Iterator<Item = f64>, pixels: (f64, f64)) -> Self {
        let ticks = match scale {
            Scale::Percent => (0..=5).map(|step| f64::from(step) * 20.0).collect(),
            Scale::Logarithmic => {
                let powers: Vec<f64> = values.map(f64::log10).filter(|power| power.is_finite()).collect();
                let low = powers.iter().map(|power| power.floor() as i32).min().unwrap_or(0).max(0);
                let high = powers.iter().map(|power| power.ceil() as i32).max().unwrap_or(0);
                (low..=high.max(low + 1)).map(|power| 10f64.powi(power)).collect()
            }
        };
        Self { scale, ticks, pixels }
    }

    /// `None` for a value that the axis cannot show, such as zero on a logarithmic one.
    fn pixel(&self, value: f64) -> Option<f64> {
        let low = self.scale.position(*self.ticks.first()?);
        let high = self.scale.position(*self.ticks.last()?);
        let share = (self.scale.position(value) - low) / (high - low);
        (share >= 0.0).then_some(self.pixels.0 + share * (self.pixels.1 - self.pixels.0))
    }

    fn labelled_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        self.ticks.iter().filter_map(|&tick| Some((self.pixel(tick)?, grouped(tick))))
    }
}

impl LineChart {
    /// The chart's shapes, within `WIDTH` by `HEIGHT`.
    fn draw(&self) -> String {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x_axis = Axis::new(Scale::Logarithmic, points().map(|point| point.0), (LEFT, RIGHT));
        let y_axis = Axis::new(self.y_scale, points().map(|point| point.1), (BOTTOM, TOP));

        let mut svg = format!(r#"<g font-weight="600">{}</g>"#, text(LEFT, 20.0, "start", &self.title));
        for (x, label) in x_axis.labelled_ticks() {
            svg += &format!(r##"<path d="M{x:.1} {TOP}V{BOTTOM}" stroke="#ddd"/>"##);
            svg += &text(x, BOTTOM + 16.0, "middle", &label);
        }
        for (y, label) in y_axis.labelled_ticks() {
            svg += &format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd"/>"##);
            svg += &text(LEFT - 6.0, y + 4.0, "end", &label);
        }
        svg += &text((LEFT + RIGHT) / 2.0, BOTTOM + 34.0, "middle", self.x_label);
        let y_label = text(-(TOP + BOTTOM) / 2.0, LEFT - 44.0, "middle", self.y_label);
        svg += &format!(r#"<g transform="rotate(-90)">{y_label}</g>"#);
        // Where points coincide, the first series is the one to show.
        svg.extend(self.series.iter().rev().map(|series| series.draw(&x_axis, &y_axis)));
        for (index, series) in self.series.iter().enumerate() {
            let (x, y) = (LEFT + (index % 4) as f64 * 112.0, BOTTOM + 56.0 + (index / 4) as f64 * 20.0);
            svg += &format!(r#"<circle cx="{}" cy="{y}" r="5" fill="{}"/>"#, x + 5.0, series.colour);
            svg += &text(x + 16.0, y + 4.0, "start", &series.name);
        }
        svg
    }
}

impl Series {
    fn draw(&self, x_axis: &Axis, y_axis: &Axis) -> String {
        let (mut line, mut dots) = (String::new(), String::new());
        for &(x, y) in &self.points {
            let (Some(cx), Some(cy)) = (x_axis.pixel(x), y_axis.pixel(y)) else { continue };
            let tip = escape(&format!("{}: {}, {}", self.name, grouped(x), grouped(y)));
            line += &format!("{cx:.1},{cy:.1} ");
            dots += &format!(r#"<circle cx="{cx:.1}" cy="{cy:.1}" r="4"><title>{tip}</title></circle>"#);
        }
        let colour = self.colour;
        format!(
            r#"<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/><g fill="{colour}">{dots}</g>"#
        )
    }
}

/// One picture holding the charts, two to a row.
pub fn picture(description: &str, charts: &[LineChart]) -> String {
    let width = WIDTH * charts.len().clamp(1, 2) as f64;
    let height = HEIGHT * charts.len().div_ceil(2) as f64;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" aria-label="{}" font-family="system-ui, sans-serif" font-size="12" fill="#222"><rect width="100%" height="100%" fill="#fff"/>"##,
        escape(description)
    );
    for (index, chart) in charts.iter().enumerate() {
        let (x, y) = ((index % 2) as f64 * WIDTH, (index / 2) as f64 * HEIGHT);
        svg += &format!("\n<g transform=\"translate({x} {y})\">{}</g>", chart.draw());
    }
    svg + "\n</svg>\n"
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escape(content))
}

/// Keeps text as text in SVG and HTML.
pub fn escape(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn titles_stay_text_and_zero_is_left_off_a_logarithmic_axis() {
        let series = Series { name: "a".into(), colour: PALETTE[0], points: vec![(0.0, 5.0), (10.0, 50.0)] };
        let chart = LineChart {
            title: "<script>".into(),
            x_label: "x",
            y_label: "y",
            y_scale: Scale::Logarithmic,
            series: vec![series],
        };
        let svg = picture("\"", &[chart]);
        assert!(svg.contains("&lt;script&gt;") && svg.contains(r#"aria-label="&quot;""#));
        assert_eq!(svg.matches("<title>").count(), 1);
        assert!(!svg.contains("NaN") && !svg.contains("inf"));
    }
}
