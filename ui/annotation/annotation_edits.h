// Keeps a project in step with the annotations that are drawn for it.
#pragma once

#include "ui/document/document.h"

namespace espalier::ui {

/// Gives a saved project this task, and a folder for annotations beside it.
void beginAnnotating(Document& document, const Task& task);
/// Reads them again. A network and a plan of training that the user has not changed are suggested anew.
void readAnnotations(Document& document);

}  // namespace espalier::ui
