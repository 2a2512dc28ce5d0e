<annotation>
	<filename>empty.jpg</filename>
	<size>
		<width>4</width>
		<height>3</height>
	</size>
</annotation>
