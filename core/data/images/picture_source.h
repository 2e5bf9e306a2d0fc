// Picture files as a source of samples.
#pragma once

#include "core/data/images/picture_list.h"
#include "core/data/images/picture_store.h"
#include "core/data/labelled_source.h"

namespace espalier {

/// The known model's, or what the settings and the files ask for.
int64_t channelsFor(const std::vector<Path>& files, const Reading& reading);
Shape shapeFor(const std::vector<Path>& files, const Reading& reading);

class PictureSource : public LabelledSource {
public:
    PictureSource(PictureList list, Shape shape, const Reading& reading);

    Study study() override;
    Schema fit(const Rows& training) const override;
    std::vector<Thumbnail> thumbnails() const override;
    Samples encode(const Schema& schema, bool withTarget) override;
    /// Of the files' bytes, as another version of a decoder may give slightly other pixels.
    uint64_t fingerprint() const override;

protected:
    void requireReadable() const;
    /// Throws, with the pictures in the summary so that they can be labelled.
    [[noreturn]] void refuseUnlabelled(const std::string& why) const;
    /// Adds what does not depend on the target.
    void studyPictures(Study& study) const;
    virtual Samples unlabelledSamples() const;
    static ImageInput resizedInput(ImageInput image);
    Field pixels() const;
    Rows readable() const;
    const Column& files() const { return table_->columns[fileColumn_]; }

    size_t fileColumn_;
    Shape shape_;
    std::shared_ptr<const PictureStore> store_;

private:
    std::string labelKey(int32_t row) const override { return files().text(row); }
    std::shared_ptr<const UnsplitPictures> unsplitPictures() const;
    std::string failuresText(const std::map<int32_t, std::string>& reasons) const;
    /// By a column of the table, or by the part of each path that a pattern captures.
    void group(Study& study) const;
};

}  // namespace espalier
