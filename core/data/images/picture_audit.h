// Finds pictures that can be decoded but would mislead: stacks of pages, and values on another scale.
#pragma once

#include "core/data/images/picture_store.h"
#include "core/data/summary.h"
#include "core/project/schema.h"

namespace espalier {

/// For training on `rows`: reports errors. `files` names the store's rows.
void auditPictures(const PictureStore& store, const Column& files, const Rows& rows, DataSummary& summary);
/// For a model that was fitted on other data: marks what it cannot be given, and warns of unread pages.
void auditPicturesFor(const ImageInput& input, const PictureStore& store, const Column& files,
                      Samples& samples);

}  // namespace espalier
