#!/usr/bin/env bash
# Fetches the base's fonts (Debian and npm) into .cache/, and passes them and all arguments to `glyphfill pretrain`.
set -euo pipefail
fonts=${FONT_CACHE:-.cache/pretraining-fonts}

debian=(noto-cjk noto-cjk-extra lxgw-wenkai cns11643-kai kiloji klee yusei-magic yozvox-yozfont-standard-kana
  morisawa-bizud-gothic morisawa-bizud-mincho reggae rocknroll ipaexfont-gothic ipaexfont-mincho hanazono aoyagi-soseki)
npm=(zcool-xiaowei zcool-qingke-huangyou ma-shan-zheng zhi-mang-xing zen-maru-gothic zen-kaku-gothic-new m-plus-rounded-1c)
# The benchmark's fonts and their relatives must never be listed here.
faces=(
  NotoSansCJK-{Thin,Regular,Bold,Black}.ttc#2 NotoSerifCJK-{ExtraLight,Regular,Bold,Black}.ttc#2
  LXGWWenKai-{Light,Regular,Bold}.ttf TW-Kai-98_1.ttf kiloji{,_b}.ttf KleeOne-SemiBold.ttf YuseiMagic-Regular.ttf
  YOz{R,B}S_.ttf BIZUDGothic-{Regular,Bold}.ttf BIZUDMincho-Regular.ttf ReggaeOne-Regular.ttf RocknRollOne-Regular.ttf
  ipaex{g,m}.ttf HanaMinA.ttf aoyagi-soseki.ttf
  {ZCOOLXiaoWei,ZCOOLQingKeHuangYou,MaShanZheng,ZhiMangXing,ZenKakuGothicNew,ZenMaruGothic}_400Regular.ttf
  {ZenKakuGothicNew,ZenMaruGothic,MPLUSRounded1c}_900Black.ttf MPLUSRounded1c_300Light.ttf
)

if [ ! -e "$fonts/fetched" ]; then
  mkdir -p "$fonts"
  (
    cd "$fonts"
    apt-get download "${debian[@]/#/fonts-}"
    npm pack --silent "${npm[@]/#/@expo-google-fonts/}"
    for package in *.deb; do dpkg-deb --extract "$package" .; done
    for package in *.tgz; do tar -xzf "$package"; done
    touch fetched
  )
fi

paths=()
for face in "${faces[@]}"; do
  file=${face%#*}
  paths+=("$(find "$fonts" -type f -name "$file" -print -quit | grep .)${face#"$file"}")
done
exec "${GLYPHFILL:-.venv/bin/glyphfill}" pretrain "${paths[@]}" "$@"
