//! Which column of a frame plays which role. A frame's width and types are known before any row is read.

use super::columns::{Columns, list};
use super::header::claims;
use super::{Column, Format, Record, Role};
use crate::frame::Frame;
use crate::{Error, Result};

impl<const N: usize> Columns<N> {
    /// `preview` holds the frame's headings and its first rows.
    pub fn of_frame(frame: &Frame, preview: &[Record], format: &Format, roles: &[Role; N]) -> Result<Self> {
        let header = frame.header().filter(|_| format.header != Some(false));
        let columns = match header.as_ref().and_then(|header| Self::of_questions(header, format, roles)) {
            Some(columns) => columns,
            None => {
                check_width(frame, format, roles).map_err(|problem| Error::in_file(&frame.name, problem))?;
                // No row below declared headings can take their place.
                let found = match &header {
                    Some(header) => {
                        let declared = Format { header: Some(true), ..format.clone() };
                        Self::find(std::slice::from_ref(header), &declared, roles).map(|found| found.under(header))
                    }
                    None => Self::find(preview, format, roles),
                };
                found.map_err(|problem| Error::in_file(&frame.name, problem))?
            }
        };
        if columns.widest.is_some_and(|widest| frame.columns.len() > widest) {
            let problem = format!(
                "has {}, and only the {} are needed; leave the others out, or pick the columns, as in --set 'data.columns={}'",
                frame.shape(),
                list(roles),
                columns.setting()
            );
            return Err(Error::in_file(&frame.name, problem));
        }
        for (&position, role) in columns.positions.iter().zip(roles) {
            if role.is_name { frame.require_names(position, role.name) } else { frame.require_values(position) }?;
        }
        columns.extra.map_or(Ok(()), |extra| frame.require_values(extra))?;
        Ok(columns)
    }

    fn under(self, header: &Record) -> Self {
        Self { header: Some(header.clone()), first_line: header.line, ..self }
    }

    /// Where any role may be empty, as in questions, the headings need name only all but one of the roles. The other
    /// columns are left out.
    fn of_questions(header: &Record, format: &Format, roles: &[Role; N]) -> Option<Self> {
        if format.columns.is_some() || !roles.iter().all(|role| role.may_be_empty) {
            return None;
        }
        let as_in_training = std::array::from_fn(|role| {
            let trained = format.role_headings.get(role)?;
            header.fields().position(|heading| heading == trained)
        });
        let named = |claims: &[Option<usize>; N]| claims.iter().flatten().count();
        let claims = claims(header, roles).into_iter().chain([as_in_training]).max_by_key(named)?;
        let positions = claims.map(|claim| claim.unwrap_or(header.written()));
        (named(&claims) + 1 >= N).then(|| Self::new(Some(header), positions, None, None))
    }
}

/// Refuses a frame that lacks a column.
fn check_width(frame: &Frame, format: &Format, roles: &[Role]) -> Result<(), String> {
    let width = frame.columns.len();
    let Some(columns) = &format.columns else {
        if width >= roles.len() {
            return Ok(());
        }
        return Err(format!("has {}, but needs one for each of {}; add what is missing", frame.shape(), list(roles)));
    };
    let has_heading = |wanted: &str| {
        let first_row = || frame.columns.iter().filter(|cells| !cells.is_empty()).map(|cells| cells.text(0)).collect();
        let own: Vec<&str> =
            frame.headings.as_ref().map_or_else(first_row, |all| all.iter().map(|own| &**own).collect());
        own.iter().any(|own| own.trim().to_lowercase() == wanted.to_lowercase())
    };
    let missing = columns.iter().find_map(|column| match column {
        Column::Position(position) => (position.get() > width).then(|| position.to_string()),
        Column::Heading(heading) => (!has_heading(heading)).then(|| format!("{heading:?}")),
    });
    missing.map_or(Ok(()), |missing| {
        Err(format!("has no column {missing}, which data.columns names; it has {}", frame.shape()))
    })
}
